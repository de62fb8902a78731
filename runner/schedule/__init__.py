"""When jobs run. Everything here is pure: it is given the time and touches no table."""
