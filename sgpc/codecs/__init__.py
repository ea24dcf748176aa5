"""The methods, one package each behind `interface.Codec`, and the coders that they share."""
