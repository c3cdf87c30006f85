"""Writers of RDF, spreadsheets and notebook cells."""
