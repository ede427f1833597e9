"""Files that other annotation tools write and read."""
