"""A small manual of a made-up product."""

SETTINGS = """# Kettle settings

## Heating

- **`boil_timeout` (`integer`)**\x20\x20
  Switches the element off when the water has not boiled in time. The default is 240 seconds. Zero disables it.
- **`max_fill_level` (`integer`)**\x20\x20
  The most water that the sensor accepts. The default is 1,700 millilitres. It cannot be changed while heating.

## Cleaning

Descale the kettle every six weeks in places with hard water. To start a cycle, run:

```sh
kettlectl descale --acid citric
```
"""
FERRY = "# Ferry times\n\nThe ferry to Hallig Oland leaves the harbour at noon. Bicycles travel free on Sundays."
BREAD = "# Rye bread\n\nRye dough needs a sourdough starter, and rests overnight in a cool larder before baking."
PAGES = [
    ("http://kettle.test/settings", "Kettle settings", SETTINGS),
    ("http://ferry.test/times", "Ferry times", FERRY),
    ("http://bread.test/rye", "Rye bread", BREAD),
]
