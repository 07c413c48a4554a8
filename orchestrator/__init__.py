"""The host side: it plans a study, launches its episodes and reports the result."""

__version__ = "0.1.0"
