"""`python -m bloodsig.study` prints the study file's JSON Schema."""

import json

from bloodsig.study import Study

print(json.dumps(Study.model_json_schema(), indent=2))
