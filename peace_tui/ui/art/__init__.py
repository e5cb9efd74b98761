"""Canvas drawing for cards, piles and banners. This package does not import Textual."""
