"""Names, numbers and sentences that several sections share."""
