"""What the account earned: daily valuations, and the figures drawn from them."""
