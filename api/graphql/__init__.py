"""GraphQL over a knowledge base. schema.graphql is the schema as it is served."""

from neil.api.graphql.service import Service

__all__ = ["Service"]
