"""Whether records were placed on time: their months, their deadlines, and what a house needs."""
