from ..storage.extras import require

require("train", "torch", "torchcrf")
