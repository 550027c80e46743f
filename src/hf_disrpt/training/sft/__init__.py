from ...extras import require

require("train", "trl")
