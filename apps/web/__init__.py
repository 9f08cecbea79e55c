"""What every app's routes and pages share: input fields, schemas and the formatting of numbers and times."""
