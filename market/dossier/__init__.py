"""All that is known of one stock at one moment, from outside sources. `loading.load` reads it; `collect` fetches."""
