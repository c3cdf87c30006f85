"""The methods, each a module with a function `estimate`. The catalogue names them."""
