# Importing transformers registers our classes, which must not find one of these modules half run.
import transformers  # noqa: F401
