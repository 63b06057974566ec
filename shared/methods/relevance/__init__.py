"""Methods for pages of pictures: is one of them relevant, and which."""
