"""Korea Investment & Securities' Open API: the transport, and the market data it offers."""
