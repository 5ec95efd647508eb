# Rung 2, on top of compose.yaml: the workers get Chromium, the reranker and the model that checks answers.

services:
  worker:
    build:
      target: full
    shm_size: 1gb
    # Models are downloaded when first needed, once for all replicas.
    volumes: ["models:/home/fetchyard/.cache"]

volumes:
  models: {}
