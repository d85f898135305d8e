"""Which facts a result states, and in which words. A front end adds only its markup."""
