# For `--sdm conda`. Snakemake hands its own copy of the fewface package to each job.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - facenet-pytorch==2.5.3
      - filelock==4.7.0
      - h5py==3.16.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - numpy==2.4.6
      - opencv-python-headless==5.1.0.95
      - openvino==2026.5.1
      - openvino-telemetry==2026.5.1
      - pillow==13.0.0
      - pillow-heif==1.9.0
      - platformdirs==4.16.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - requests==2.34.2
      - rich==15.0.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - threadpoolctl==3.8.0
      - torch==2.14.1
      - torchvision==0.29.1
