"""One module or package per agent. They yield plain records and never see a database."""
