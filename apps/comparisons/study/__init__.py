"""The one model of a study. Charts, boxes, verdicts, history and exports only consume it."""
