"""The methods that ILS is compared with."""
