from importlib.util import find_spec

if find_spec("trl") is None:
    raise ImportError("Training needs an extra. In your clone, run: pip install '.[train]'")
