"""The separation networks: one module for each family, all behind `loading.load_separator`."""
