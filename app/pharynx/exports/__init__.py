"""A record in the forms that leave Pharynx: the PDF report and the text summary."""
