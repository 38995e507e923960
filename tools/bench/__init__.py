"""`./dev bench`: liteconv beside other converters and `cp`."""
