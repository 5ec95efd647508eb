# The secret key comes from SEARXNG_SECRET.
use_default_settings: true

server:
  # Only Fetchyard can reach this instance, and the limiter would take it for a bot.
  limiter: false

search:
  formats: [html, json]
