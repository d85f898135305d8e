"""Reading other tools' stores and exports."""
