"""The annotation app: one page for annotators, one for the owner, and the JSON API behind both."""
