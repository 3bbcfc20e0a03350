"""What is fetched from elsewhere: HTTP, Open Library, the Internet Archive and the Library of Congress."""
