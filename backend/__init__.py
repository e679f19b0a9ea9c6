"""Methods and the layers they share. Internal: the public names are those of `methodlab`."""
