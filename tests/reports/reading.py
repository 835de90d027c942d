"""Reads a report back with PDFium, the engine of Chrome's viewer."""

import numpy as np
import pypdfium2


class Pdf:
    def __init__(self, content):
        self.content, self._document = content, pypdfium2.PdfDocument(content)
        texts = (page.get_textpage().get_text_range() for page in self._document)
        self.pages = [" ".join(text.split()) for text in texts]
        self.text = " ".join(self.pages)

    @classmethod
    def of(cls, client, record):
        answer = client.get(f"/v1/analyses/{record['id']}/report.pdf").raise_for_status()
        assert answer.headers["content-type"] == "application/pdf"
        return cls(answer.content)

    def pictures(self):
        """Each one's left, bottom, right and top on the first page."""
        images = self._document[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
        return [image.get_bounds() for image in images]

    def colour_at(self, x, y, scale=3):
        page = self._document[0]
        pixels = np.asarray(page.render(scale=scale).to_pil().convert("RGB"))
        return tuple(pixels[round((page.get_height() - y) * scale), round(x * scale)])

    def letters(self):
        """Each character on the first page, with its left and right edge."""
        page = self._document[0].get_textpage()
        return [
            (page.get_text_range(index, 1), *page.get_charbox(index)[::2])
            for index in range(page.count_chars())
        ]


def summary(client, record):
    answer = client.get(f"/v1/analyses/{record['id']}/summary.txt").raise_for_status()
    assert answer.headers["content-type"] == "text/plain; charset=utf-8"
    return answer.text
