"""Which columns, properties and classes of the sources mean the same."""

from kgweld.schema.fixed import Fixed, FixedGroup, FixedMapping, Member
from kgweld.schema.matcher import match_schema
from kgweld.schema.result import Schema

__all__ = ["Fixed", "FixedGroup", "FixedMapping", "Member", "Schema", "match_schema"]
