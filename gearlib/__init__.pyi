from .checks import InputError as InputError
from .dataset import Dataset as Dataset
from .dataset import cut_segments as cut_segments
from .features.spectra import Spectrum as Spectrum
from .features.spectra import envelope as envelope
from .features.spectra import envelope_spectrum as envelope_spectrum
from .features.spectra import spectrum as spectrum
