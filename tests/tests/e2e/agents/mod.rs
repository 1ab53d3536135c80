//! Jobs, MCP and plugins.
