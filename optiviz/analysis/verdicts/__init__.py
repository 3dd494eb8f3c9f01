"""Why a run ended as it did. A cause is named only where the record and the surface show it."""
