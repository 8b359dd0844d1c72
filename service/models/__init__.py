"""The served models: finding them, reloading them, and scoring with them."""
