"""Why a record got its answer."""
