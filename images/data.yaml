# Python 3.11 and R for data analysis, each with its Jupyter kernel.
extends: base
packages: [git-lfs, r-base-core, r-cran-irkernel]
conda:
  python3.11:
    - python=3.11
    - dill
    - httpx
    - ipykernel
    - jupyter_client
    - matplotlib-base
    - numpy
    - openpyxl
    - pandas
    - pip
    - plotly
    - pyarrow
    - requests
    - scikit-learn
    - scipy
    - seaborn
    - statsmodels
    - tabulate
    - tqdm
files:
  /usr/local/bin/python: files/python.sh
scripts:
  - scripts/data.sh
checks:
  - {run: python3 --version, prints: Python 3.11.}
  - python3 -m venv --without-pip /tmp/own && /tmp/own/bin/python -c 'import ssl'
  - python3 -c 'import numpy, pandas, scipy, pyarrow, openpyxl, sklearn, statsmodels.api'
  - python3 -c 'import matplotlib.pyplot, seaborn, plotly.express'
  - python3 -c 'import requests, httpx, tqdm, tabulate, dill, ipykernel, jupyter_client'
  - {run: jupyter kernelspec list, prints: kernels/python3}
  - {run: jupyter kernelspec list, prints: kernels/ir}
  - Rscript -e 'library(IRkernel)'
  - git lfs version
