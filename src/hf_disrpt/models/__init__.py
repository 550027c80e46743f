from ..storage.extras import require

require("torch")

# Importing transformers registers our classes, which must not find one of these modules half run.
import transformers  # noqa: E402, F401
