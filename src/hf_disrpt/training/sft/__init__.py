from ...storage.extras import require

require("train", "trl")
