"""What every analysis is declared in: marks, measures, scores, reasons and report parts."""
