# For `-profile conda`: the pinned dependencies, and this checkout's own code.
name: bloodsig
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - --requirement ../requirements/runtime.txt
      - --editable ..
