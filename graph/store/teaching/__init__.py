"""Complete photos, the quality of taught concepts, and the photos to box next."""
