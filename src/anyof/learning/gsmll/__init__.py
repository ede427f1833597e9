"""GS-MLL (Xu & Guo 2021): its loss, and its networks, of which many can train as one."""
