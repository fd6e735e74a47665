"""Read-only SPARQL on Oxigraph, in processes that can be stopped."""
