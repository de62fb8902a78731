"""What the tables say, as data that the commands, the web page and the Python API share. It writes nothing."""
