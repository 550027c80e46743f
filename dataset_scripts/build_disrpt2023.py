"""Build the folder that `load_dataset("disrpt2023", CONFIG)` reads.

python dataset_scripts/build_disrpt2023.py [--data DIR] [--corpus NAME]... [-o FOLDER]
"""

import sys

from hf_disrpt.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["build-dataset", "--edition", "2023", *sys.argv[1:]]))
