# conda env create -f environment.yml && conda activate aco-lab && aco-lab notebooks
name: aco-lab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  # pyproject.toml lists the libraries. conda-forge does not yet build all of them for Python 3.15.
  - pip:
      - --editable .
