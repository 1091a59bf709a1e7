"""What a change should pass before it is accepted, written as one page. See scripts/validate."""
